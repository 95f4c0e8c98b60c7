"""From the cells of a text file or a sheet to the table that they hold."""
