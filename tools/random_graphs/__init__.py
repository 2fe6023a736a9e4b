"""Compares remx with MXNet on seeded random graphs. docs/development.md describes it."""
