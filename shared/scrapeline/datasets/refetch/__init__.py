"""`refetch = "adaptive"`: a publication learns from its run (`learning`), and the next run chooses (`choice`)."""
