"""Proposing new selectors after a redesign, and writing them to the target's file: `repair`."""

from scrapeline.operations.repair.plan import RepairPlan, apply, plan
from scrapeline.operations.repair.proposals import RepairReport, diagnose
from scrapeline.operations.repair.target_file import TargetFile

__all__ = ["RepairPlan", "RepairReport", "TargetFile", "apply", "diagnose", "plan"]
