"""Users' own files: reading them as they were saved, and writing them back."""
