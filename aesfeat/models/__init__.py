"""From a recipe to a model to scores: credit, calibration, flags, storage and the final mark."""
