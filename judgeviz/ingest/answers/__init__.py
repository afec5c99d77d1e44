"""The score in a judge's own words. An answer that is not plain is unscored, never guessed."""
