"""One file for each type of task; `runner.TASK_TYPES` lists them."""
