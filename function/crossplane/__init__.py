"""The parts of Crossplane's controller that write nothing: choosing a Composition, and running its pipeline."""
