"""Sheets: an `Element` laid out as grids of numbers, with its arithmetic beside them.

`subjects` numbers what a sheet can be about, `grids` cuts and marks one tensor, `value_rows` and
`gradient_rows` say which grids stand in a row, `working` writes the arithmetic, and `workbook` puts them together
for a step or for a click.
"""
