"""bin/run installs and builds only what the machine and the command need."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import ROOT

ALL = {"llvmpipe", "radeonsi", "iris", "zink"}


class Choice(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a folder ")))

    def shell(self, code: str, *arguments: str, devices: str = "") -> set[str]:
        script = f'set -euo pipefail; source "$0/bin/lib/setup.sh"; build=$PWD; {code}'
        done = subprocess.run(
            ["bash", "-c", script, ROOT, *arguments], cwd=self.folder, text=True, check=True,
            capture_output=True, env={**os.environ, "TREFOIL_DEVICES": devices},
        )
        self.assertEqual(done.stderr, "")
        return set(done.stdout.split())

    def write(self, name: str, text: str = "") -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def command(self, *words: str, devices: str = "") -> set[str]:
        return self.shell('command_needs "$@"', *words, devices=devices)

    def machine(self) -> set[str]:
        return self.shell('machine_needs "$PWD"')

    def add_gpu(self, number: int, kernel_driver: str) -> None:
        self.write(f"dev/dri/renderD{number}")
        device = self.folder / f"sys/class/drm/renderD{number}/device"
        device.mkdir(parents=True)
        (device / "driver").symlink_to(f"../../bus/pci/drivers/{kernel_driver}")

    def configure(self, *drivers: str) -> None:
        self.write("meson-info/intro-buildoptions.json", json.dumps([
            {"name": "gallium-drivers", "value": drivers},
            {"name": "mesa:gallium-drivers", "value": drivers or ["llvmpipe"]},
        ]))

    def narrowed(self, needs: str, variable: str) -> set[str]:
        code = f'has_backported_libdrm() {{ false; }}; narrow_to "$1"; echo "${{{variable}[@]}}"'
        return self.shell(code, needs)

    def test_a_display_with_no_render_node_is_no_gpu(self) -> None:
        self.assertEqual(self.machine(), set())
        self.write("dev/dri/card0")
        self.assertEqual(self.machine(), set())

    def test_each_gpu_brings_its_driver_and_zink_to_fall_back_on(self) -> None:
        self.add_gpu(128, "nouveau")
        self.assertEqual(self.machine(), {"zink"})
        self.add_gpu(129, "amdgpu")
        self.assertEqual(self.machine(), {"radeonsi", "zink"})
        self.add_gpu(130, "xe")
        self.assertEqual(self.machine(), {"radeonsi", "iris", "zink"})

    def test_a_gpu_that_sysfs_hides_may_be_any(self) -> None:
        self.write("dev/dri/renderD128")
        self.assertEqual(self.machine(), {"radeonsi", "iris", "zink"})

    def test_nvidia_needs_no_render_node(self) -> None:
        self.write("dev/nvidiactl")
        self.assertEqual(self.machine(), {"zink"})

    def test_plain_commands_need_nothing(self) -> None:
        self.write("iris.csv", "TREFOIL_DEVICES=zink python")
        self.write("run.sh", "./classify iris.csv")
        self.assertEqual(self.command(), set())
        for words in [["clinfo"], ["./classify", "iris.csv", "."], ["sh", "run.sh"],
                      ["bash", "-c", "clinfo"], ["env", "TREFOIL_DEVICES=lanepipe", "clinfo"]]:
            self.assertEqual(self.command(*words), set(), words)

    def test_drivers_are_named_in_the_environment_or_the_arguments(self) -> None:
        self.assertEqual(self.command("clinfo", devices="zink,lanepipe,llvmpipe,nonsense"),
                         {"zink", "llvmpipe"})
        self.assertEqual(self.command("bench", "-d", "gpu,TREFOIL_DEVICES=zink"), {"zink"})
        self.assertEqual(self.command("sh", "-c", "for d in iris; do TREFOIL_DEVICES=$d x; done"),
                         {"iris"})
        self.assertEqual(self.command("sh", "-c", "TREFOIL_DEVICES=$(cat choice) clinfo"), ALL)
        self.assertEqual(self.command("bin/piglit", "--no-build", "-d", "lavapipe"), {"zink"})

    def test_scripts_are_read(self) -> None:
        self.write("my script", "#!/usr/bin/python3\r\nenviron['TREFOIL_DEVICES'] = 'llvmpipe'\r\n")
        self.assertEqual(self.command("./my script"), {"llvmpipe", "pyopencl"})

    def test_python_needs_pyopencl(self) -> None:
        self.assertEqual(self.command("/usr/bin/python3", "-c", "pass"), {"pyopencl"})

    def test_a_shell_needs_everything(self) -> None:
        for words in [["bash"], ["/bin/zsh", "-l"], ["env", "A=b", "sh"]]:
            self.assertEqual(self.command(*words), ALL | {"pyopencl"}, words)

    def test_a_build_only_grows(self) -> None:
        self.assertEqual(self.narrowed("pyopencl", "drivers"), set())
        self.configure()
        self.assertEqual(self.narrowed("zink", "drivers"), {"zink"})
        self.configure("llvmpipe")
        self.assertEqual(self.narrowed("zink", "drivers"), {"llvmpipe", "zink"})
        self.configure(*ALL)
        self.assertEqual(self.narrowed("", "drivers"), ALL)

    def test_packages_follow_the_needs(self) -> None:
        least = self.narrowed("", "build_packages")
        self.assertEqual({name for name in least if "drm" in name or "pyopencl" in name}, set())
        self.assertEqual(self.narrowed("zink pyopencl", "build_packages") - least,
                         {"libdrm-dev", "libvulkan1", "python3-pyopencl"})

    def test_only_radeonsi_upgrades_libdrm(self) -> None:
        self.assertEqual(self.narrowed("llvmpipe iris zink", "!backported"), {"meson"})
        self.assertEqual(self.narrowed("radeonsi", "!backported"), {"meson", "libdrm-dev"})
