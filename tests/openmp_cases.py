"""The cases of the programs that use every OpenMP construct correctly."""
CASES = {
    "constructs": ("loops", "fixed_orders", "synchronisation", "reductions", "teams", "affinity", "other_threads"),
    "tasking": ("recursive_tasks", "dependences", "task_groups_and_loops", "task_reductions", "doacross",
                "collapse_and_conditional_lastprivate", "cancellation", "routines"),
    "offloading": ("leagues", "targets_and_events", "pools"),
}
