"""Whether a gate was made weaker since a revision. An agent can pass any gate by weakening it.

No list of forbidden markers is ever complete, so the same questions are put to the project as it was and as it is, and
the answers are compared: which tests run, what each of them asserts, what is compiled, and at which level each lint
stands for each item. `revision` answers for one side. Configuration has too many effects to model, so there the burden
is reversed: any change counts unless it is known to be harmless or stricter.

All that is read from the text of the files that differ. Only a build knows what a macro or a build script does, so
`listing` builds both sides when one of those changed and the caller gates on the answer.
"""
