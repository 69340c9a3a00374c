"""What `make bench` measures. Each public function gives the rows of a table for one case."""
