"""From a recording to one vector, and the back ends that compare such vectors."""
