"""Many tables of one game, and the trajectories of those who play at them."""
