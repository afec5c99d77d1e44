"""Getting gold from people: what they are shown, who gets which item, and a sheet to fill in."""
