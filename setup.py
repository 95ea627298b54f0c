"""What pyproject.toml cannot say: packages found in three folders, and C sources found by pattern."""

from pathlib import Path

from setuptools import Extension, find_namespace_packages, setup

FOLDERS = {"simulator": "simulator", "simulator.firmware": "firmware", "simulator.data": "data"}
CORE = Path("simulator/engine/core")

core = Extension(
    "simulator.engine._core",
    sources=sorted(map(str, CORE.glob("*.c"))),
    depends=sorted(map(str, CORE.glob("*.h"))),
    extra_compile_args=["-O2", "-Wall", "-Wextra"],
)
subpackages = [
    f"{package}.{name}"
    for package, folder in FOLDERS.items()
    for name in find_namespace_packages(folder, exclude=["*__pycache__"])
]
setup(package_dir=FOLDERS, packages=[*FOLDERS, *subpackages], ext_modules=[core] if core.sources else [])
