"""The wheels and the installed prefix, used from outside the checkout."""

import os
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest

import remx
from foreign import qemu_for_arm, wine
from reference.remote import ROOT
from reference.symbols import sym
from small_graph import assert_matches

pytestmark = pytest.mark.xdist_group("packages")

DIGITS = ROOT / "examples/digits"
PACKAGING = ROOT / ".dev/packaging/bin"
CMAKE, COMPILER = shutil.which("cmake"), shutil.which("x86_64-conda-linux-gnu-gcc")
CLEAN = {"PATH": "/usr/bin:/bin", "REMX_CACHE_DIR": ""}
RUN_MODULE = """
import sys, numpy, remx
numpy.save(sys.argv[3], remx.load(sys.argv[1])(numpy.load(sys.argv[2])))
"""


def run(*command, env=CLEAN, status=0, **more):
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False, **more)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("packages")
    yield made
    shutil.rmtree(made)


@pytest.fixture(scope="module")
def dist(folder):
    run(ROOT / "dev", "wheel", "--output", folder / "dist", env=os.environ)
    return folder / "dist"


def install(dist, environment, requirement):
    """Returns the bin folder of a virtual environment, which has NumPy from its parent."""
    python = PACKAGING / "python"
    run(python, "-m", "venv", "--system-site-packages", "--without-pip", environment)
    pip = [environment / "bin/python", "-m", "pip", "install", "--no-index", "--no-compile"]
    run(*pip, "--find-links", dist, requirement)
    return environment / "bin"


@pytest.fixture(scope="module")
def full(dist, folder):
    return install(dist, folder / "full", "remx")


@pytest.fixture(scope="module")
def small(dist, folder):
    return install(dist, folder / "small", "remx-runtime")


@pytest.fixture(scope="module")
def prefix(folder):
    run(ROOT / "dev", "install", folder / "first", env=os.environ)
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture(scope="module")
def digit():
    """One image, and MXNet's scores for it."""
    with np.load(DIGITS / "held-out.npz") as samples:
        return samples["images"][:1].astype(np.float32), samples["mxnet_logits"][:1]


def check_module(python, module, image, expected, tmp_path, **more):
    np.save(tmp_path / "x.npy", image)
    run(*python, "-c", RUN_MODULE, module, tmp_path / "x.npy", tmp_path / "y.npy", **more)
    assert_matches([np.load(tmp_path / "y.npy")], [expected])


def check_classifier(command, digit):
    image, expected = digit
    printed = run(*command, input=" ".join(map(str, image.flat)))
    assert_matches([np.array([printed.split()], np.float32)], [expected])


def test_sizes(dist):
    [compiler] = dist.glob("remx-*.whl")
    assert compiler.stat().st_size < 60e6
    runtimes = [wheel.stat().st_size for wheel in dist.glob("remx_runtime-*.whl")]
    assert len(runtimes) == 2
    assert max(runtimes) < 3e6


@pytest.mark.parametrize("pattern", ["remx-*.whl", "remx_runtime-*x86_64.whl"])
def test_wheel_is_manylinux(dist, pattern):
    [wheel] = dist.glob(pattern)
    report = " ".join(run(PACKAGING / "auditwheel", "show", wheel).split())
    oldest = report.split('following platform tag: "')[1].split('"')[0]
    assert oldest.startswith("manylinux_2_"), report
    assert int(oldest.split("_")[2]) <= 28, report


def test_nothing_installed_needs_the_checkout(prefix, full):
    binaries = [*prefix.glob("bin/*"), *prefix.rglob("*.so*"), *full.parent.rglob("remx/*.so")]
    for binary in binaries:
        found = run("ldd", binary)
        assert str(ROOT) not in found, binary
        assert "not found" not in found, binary


def test_prefix_shadows_no_library_of_the_system(prefix):
    assert {file.name[:7] for file in prefix.glob("lib/*.so*")} == {"libremx"}


def test_sdist_has_the_source_and_no_build(dist):
    [sdist] = dist.glob("*.tar.gz")
    with tarfile.open(sdist) as archive:
        tops = {Path(name).parts[1] for name in archive.getnames()}
    assert tops >= {"PKG-INFO", "pyproject.toml", "dev", "CMakeLists.txt", "compiler"}
    assert not tops & {"build", ".dev"}


def test_wheel_compiles_and_runs_the_example(full, digit, tmp_path):
    check_module([full / "python"], DIGITS, *digit, tmp_path)
    assert "oneDNN: not installed" in run(full / "remx", "--version")
    graph = run(full / "remx-translate", "--import-mxnet", DIGITS, "--shape", "data=1,1,8,8")
    assert "mx." in run(full / "remx-opt", input=graph)


def test_runtime_wheel_runs_a_module_and_says_what_it_cannot_do(small, digit, tmp_path):
    module = tmp_path / "digits.remx"
    remx.compile(DIGITS, shapes={"data": (1, 1, 8, 8)}).save(module)
    check_module([small / "python"], module, *digit, tmp_path)
    assert "float32" in run(small / "remx-run", module, "--input", tmp_path / "x.npy")
    refusal = run(small / "python", "-c", f"import remx; remx.load('{DIGITS}')", status=1)
    assert "needs the compiler" in refusal


def test_pip_adds_onednn(dist, small, graph, tmp_path):
    checkpoint = graph.save(sym.Convolution(graph.input(1, 8, 9, 9), kernel=(3, 3), num_filter=8))
    module = checkpoint.compile(tmp_path / "m.remx", shapes=(1, 8, 9, 9), libraries="onednn")
    assert "remx-onednn" in run(small / "remx-run", module, status=1)
    tools = install(dist, tmp_path / "environment", "remx-runtime[onednn]")
    check_module(
        [tools / "python"], module, checkpoint.inputs["data"], *checkpoint.expected(), tmp_path
    )


def test_arm_wheel_runs_a_module(dist, digit, tmp_path):
    [wheel] = dist.glob("*aarch64.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    module = tmp_path / "digits.remx"
    remx.compile(DIGITS, shapes={"data": (1, 1, 8, 8)}, target="aarch64").save(module)
    python = [*qemu_for_arm(), ROOT / ".dev/aarch64/bin/python3"]
    check_module(python, module, *digit, tmp_path, env=CLEAN | {"PYTHONPATH": tmp_path / "site"})


@pytest.mark.parametrize("source", ["prefix", "wheel"])
def test_cmake_project_links_a_model(source, prefix, full, digit, tmp_path):
    package = prefix / "lib/cmake/remx"
    if source == "wheel":
        package = run(full / "python", "-c", "import remx; print(remx.get_cmake_dir())").strip()
    tools = [f"-DCMAKE_C_COMPILER={COMPILER}", f"-DCMAKE_MAKE_PROGRAM={shutil.which('ninja')}"]
    settings = ["-GNinja", *tools, "-DCMAKE_LINKER_TYPE=LLD", f"-Dremx_DIR={package}"]
    run(CMAKE, "-S", ROOT / "examples/linked", "-B", tmp_path, *settings)
    run(CMAKE, "--build", tmp_path)
    check_classifier([tmp_path / "classify"], digit)


def emit_object(tmp_path, *options):
    for stage, file in (("object", "digits.o"), ("header", "digits.h")):
        command = ["remx", "compile", DIGITS, "--shape", "1,1,8,8", "--name", "digits", *options]
        run(*command, "--emit", stage, "-o", tmp_path / file, env=os.environ)
    return [ROOT / "examples/linked/classify.c", tmp_path / "digits.o", f"-I{tmp_path}"]


# Linked into the program, this takes the place of the C library's function.
NO_EXECUTABLE_MEMORY = """
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
int mprotect(void *start, size_t size, int access) {
  if (access & PROT_EXEC) abort();
  return syscall(SYS_mprotect, start, size, access);
}
"""


def test_linked_model_makes_no_memory_executable(small, digit, tmp_path):
    include = Path(run(small / "python", "-c", "import remx; print(remx.get_include())").strip())
    library = include.with_name("lib")
    (tmp_path / "guard.c").write_text(NO_EXECUTABLE_MEMORY)
    flags = [f"-I{include}", f"-L{library}", f"-Wl,-rpath,{library}", "-lremx_runtime", "-rdynamic"]
    sources = [*emit_object(tmp_path), tmp_path / "guard.c"]
    run(COMPILER, "-fuse-ld=lld", *sources, *flags, "-o", tmp_path / "classify")
    check_classifier([tmp_path / "classify"], digit)


def test_pkg_config_builds_a_program(prefix, digit, tmp_path):
    link = tmp_path / "remx"
    link.symlink_to(prefix)
    settings = CLEAN | {"PKG_CONFIG_PATH": link / "lib/pkgconfig"}
    flags = run(PACKAGING / "pkg-config", "--cflags", "--libs", "remx", env=settings).split()
    flags += [f"-Wl,-rpath,{link}/lib", "-fuse-ld=lld"]
    run(COMPILER, *emit_object(tmp_path), *flags, "-o", tmp_path / "classify")
    check_classifier([tmp_path / "classify"], digit)


def test_model_links_into_a_program_for_windows(digit, tmp_path):
    command, installed = wine(), ROOT / "build/windows/remx"
    sources = emit_object(tmp_path, "--target", "x86-64-v2-windows,x86-64-v3-windows")
    flags = [f"-I{installed}/include", f"-L{installed}/lib", "-lremx_runtime"]
    run(ROOT / ".dev/mingw/bin/x86_64-w64-mingw32-gcc", *sources, *flags, "-o", tmp_path / "a.exe")
    shutil.copy(installed / "bin/remx_runtime.dll", tmp_path)
    check_classifier([*command, tmp_path / "a.exe"], digit)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--name", "a;b"], "not a C identifier"),
        (["--libraries", "onednn"], "neither oneDNN nor cuda"),
        (["--target", "x86-64-v3,aarch64"], "cannot be for both"),
    ],
)
def test_object_is_refused(options, message, tmp_path):
    command = ["remx", "compile", DIGITS, "--shape", "1,1,8,8", "--emit", "object", *options]
    assert message in run(*command, "-o", tmp_path / "model.o", env=os.environ, status=2)
    assert not list(tmp_path.iterdir())
