"""The five studies of judge bias, as the tables of the Ranges, Reliability and Noise pages."""
