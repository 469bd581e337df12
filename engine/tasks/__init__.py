"""What a model's outputs mean, and how far two results agree. One file for each task."""

from ruyi.engine.tasks.choice import TASKS, choose_task
from ruyi.engine.tasks.task import Expected, Outputs, Record, Task

__all__ = ["TASKS", "Expected", "Outputs", "Record", "Task", "choose_task"]
