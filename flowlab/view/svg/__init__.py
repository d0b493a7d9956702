"""What every picture is made of: shapes and text, pieces that know their size, charts, heat maps and files."""
