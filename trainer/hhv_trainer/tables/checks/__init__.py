"""What is wrong or doubtful in a table's rows and columns."""
