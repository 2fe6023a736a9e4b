add_subdirectory(remx-run)
