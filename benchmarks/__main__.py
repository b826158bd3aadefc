import argparse
import importlib
import platform

import torch

from helpers.runtime.device import choose_device, describe

NAMES = ["classifiers", "accuracy", "detector_training", "scoring", "prediction", "sliders"]
NAMES += ["notebooks", "suppression", "feeding", "start_up", "growth"]
NAMES += ["own_datasets", "yolo11_training", "yolo11_prediction"]

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("names", nargs="*", help=f"of {', '.join(NAMES)}; all if left out")
names = parser.parse_args().names or NAMES
if unknown := set(names) - set(NAMES):
    parser.error(f"no benchmark is called {', '.join(unknown)}")
print(
    f"{platform.machine()}, {torch.get_num_threads()} threads, torch {torch.__version__}, "
    f"{describe(choose_device())}"
)
for name in names:
    module = importlib.import_module(f"benchmarks.{name}")
    print(f"\n## {module.__doc__}\n", flush=True)
    module.main()
