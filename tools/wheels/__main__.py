"""./dev wheel: makes the wheels and the sdist."""

import argparse
import io
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pyproject_metadata import StandardMetadata

ROOT = Path(__file__).resolve().parents[2]
[VERSION] = re.findall(r"project\(remx VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
# The conda packages behind NOTICE.
BUNDLED = """bzip2 cli11 eigen fmt libarchive liblzma libzlib lld llvmdev mlir onednn
    simdjson xxhash zstd""".split()  # noqa: SIM905


@dataclass(frozen=True)
class Build:
    folder: Path
    # The glibc of the toolchain's sysroot.
    platform: str
    command: tuple[str, ...]


TOOLS = ("remx", "remx-opt", "remx-run", "remx-translate")
X86 = Build(
    ROOT / "build", "manylinux_2_28_x86_64", ("build", *TOOLS, "remx_predict", "remx_python")
)
ARM = Build(ROOT / "build/aarch64", "manylinux_2_34_aarch64", ("aarch64",))


@dataclass(frozen=True)
class Wheel:
    """CMake's `components`, installed into the package's folder."""

    name: str
    components: tuple[str, ...]
    tools: tuple[str, ...] = ()
    build: Build = X86
    # What differs from pyproject.toml.
    project: dict[str, Any] = field(default_factory=dict)


def plugin(name: str, description: str, *dependencies: str) -> Wheel:
    project = {"description": description, "dependencies": list(dependencies)}
    return Wheel(f"remx-{name}", (name,), project=project)


EXTRAS = {
    "optional-dependencies": {name: [f"remx-{name}=={VERSION}"] for name in ("onednn", "cuda")}
}
RUNTIME = {"description": "Runs the modules that remx compiles from Apache MXNet models"}
WHEELS = {
    "remx": Wheel("remx", ("runtime", "compiler", "python"), TOOLS, project=EXTRAS),
    "runtime": Wheel("remx-runtime", ("runtime", "python"), ("remx-run",), X86, RUNTIME | EXTRAS),
    "onednn": plugin("onednn", "oneDNN for remx and remx-runtime"),
    "cuda": plugin("cuda", "CUDA for remx and remx-runtime", "nvidia-cuda-nvrtc>=13,<14"),
    "aarch64": Wheel("remx-runtime", ("runtime", "python"), ("remx-run",), ARM, RUNTIME),
}


def run(*command: str | Path) -> str:
    return subprocess.check_output(command, cwd=ROOT, text=True)


def metadata(wheel: Wheel) -> bytes:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    project |= {"name": wheel.name, "version": VERSION, "dynamic": [], **wheel.project}
    return bytes(StandardMetadata.from_pyproject({"project": project}, ROOT).as_rfc822())


def licenses_of(package: str) -> Path:
    """conda keeps the texts in its package cache, and not in the environment."""
    [record] = (ROOT / ".dev/toolchain/conda-meta").glob(f"{package}-[0-9]*.json")
    return Path(json.loads(record.read_text())["link"]["source"]) / "info/licenses"


def copy_licenses(folder: Path) -> None:
    sources = [(package, licenses_of(package)) for package in BUNDLED]
    [nanobind] = (ROOT / ".dev/toolchain/lib").glob("python3.??/site-packages/nanobind-*/licenses")
    sources.append(("nanobind", nanobind))
    # The package of libstdc++ has only the exception. The GPL that it amends comes with the linker.
    sources.append(("libstdcxx", ROOT / ".dev/toolchain/share/licenses/libstdc++"))
    sources.append(("libstdcxx", licenses_of("ld_impl_linux-64") / "COPYING3"))
    for package, texts in sources:
        if texts.is_dir():
            shutil.copytree(texts, folder / package)
        elif texts.is_file():
            shutil.copy(texts, folder / package)
        else:
            print(f"warning: the wheel lacks the licence of {package}: no {texts}", file=sys.stderr)


def make_wheel(wheel: Wheel, output: Path) -> None:
    subprocess.run([ROOT / "dev", *wheel.build.command], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        stage = Path(scratch)
        for component in wheel.components:
            options = ["--component", component, "--strip", "--prefix", f"{stage}/remx"]
            run("cmake", "--install", wheel.build.folder, *options)

        info = stage / f"{wheel.name.replace('-', '_')}-{VERSION}.dist-info"
        info.mkdir()
        (info / "METADATA").write_bytes(metadata(wheel))
        copy_licenses(info / "licenses")
        python = "cp312-abi3" if "python" in wheel.components else "py3-none"
        (info / "WHEEL").write_text(
            "Wheel-Version: 1.0\nGenerator: remx\nRoot-Is-Purelib: false\n"
            f"Tag: {python}-{wheel.build.platform}\n"
        )
        if wheel.tools:
            scripts = "".join(f"{tool} = _remx_tools:main\n" for tool in wheel.tools)
            (info / "entry_points.txt").write_text(f"[console_scripts]\n{scripts}")
        print(run(sys.executable, "-m", "wheel", "pack", stage, "--dest-dir", output), end="")


def make_sdist(output: Path) -> None:
    top = f"remx-{VERSION}"
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    with tarfile.open(output / f"{top}.tar.gz", "w:gz") as archive:
        for name in listing.split("\0"):
            if (ROOT / name).is_file():
                archive.add(ROOT / name, f"{top}/{name}")
        text = metadata(WHEELS["remx"])
        entry = tarfile.TarInfo(f"{top}/PKG-INFO")
        entry.size = len(text)
        archive.addfile(entry, io.BytesIO(text))


def main() -> None:
    parts = [*WHEELS, "sdist"]
    parser = argparse.ArgumentParser("./dev wheel", description="Makes the wheels and the sdist.")
    parser.add_argument("parts", nargs="*", choices=parts, help="by default, all")
    parser.add_argument("--output", type=Path, default=ROOT / "build/dist", metavar="FOLDER")
    options = parser.parse_args()
    output = options.output.resolve()
    output.mkdir(parents=True, exist_ok=True)
    for part in options.parts or parts:
        if part == "sdist":
            make_sdist(output)
        else:
            make_wheel(WHEELS[part], output)


main()
