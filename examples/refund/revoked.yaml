# The ids of grants that no longer count.
[]
