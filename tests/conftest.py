import sys

import absl.logging
import torch

torch.set_num_threads(1)

# bsuite imports absl, whose handler keeps the stderr of that moment and closes it when Hydra sets up logging.
absl.logging.get_absl_handler().python_handler.stream = sys.__stderr__
