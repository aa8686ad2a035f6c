"""Making one table of several: joining, appending and summarising. pandas loads at first use."""
