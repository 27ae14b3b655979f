"""What is said to a student, and the explanation of a mark. Nothing here writes a file."""
