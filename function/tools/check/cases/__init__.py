"""Makes up what a cluster could hold: XRs, statuses, and the order in which things happen."""
