"""Five learners behind one interface, and the choice among them on held-out data."""
