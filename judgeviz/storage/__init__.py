"""Everything that keeps a study on disk: its folder or file, the workspace, the trash, results."""
