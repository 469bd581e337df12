"""TFLite Micro's arena: where it puts each tensor, how much it needs, and a search for a smaller plan."""

from ruyi.engine.interpreter.arena.estimate import ArenaEstimate, estimate_arena
from ruyi.engine.interpreter.arena.plan import ArenaPlan, best_plan, plan_problems, tflm_plan

__all__ = ["ArenaEstimate", "ArenaPlan", "best_plan", "estimate_arena", "plan_problems", "tflm_plan"]
