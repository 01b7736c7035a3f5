"""`snapshot`: saves a cluster's XRs, and all that their pipelines read, for `plan`."""
