"""An encoder, the one trainer, and experiments that score it over several seeds.

Read these in order:

    rules        what a pair rule and a negative rule are
    points       lesson 1's loop, which moves the points themselves
    encoder      the network and its optimiser
    trainer      `train`, and its loop in the plain case
    plan         the options of a run, and the steps that every loop shares
    variants     the same loop with a queue, and with two encoders
    scores       the list of scores (`measuring` works each one out)
    results      a score on each seed
    experiment   one recipe, trained on several seeds
    supervised   the baseline that trains on labels

The rest are small: `views` picks a version of each row, `starts` makes the encoder that a run
starts from, `mistakes` counts a rule's errors, and `divergence` reports a run that blew up.
"""
