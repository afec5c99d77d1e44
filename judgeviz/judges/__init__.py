"""Running judges: tasks, prompts, local and served models, training and background jobs."""
