"""The experiments of the TD3-CBRL paper, as entries of `cbrl reproduce`."""
