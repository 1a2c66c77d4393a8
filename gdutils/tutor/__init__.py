"""What is wrong with my work? Checks of gradients, loops and answers, and advice on a run."""
