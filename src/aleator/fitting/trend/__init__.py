"""What the engineer knows: inputs with which the target rises or falls, and their laws.

Those inputs become one index, with which the target rises. The model is fitted to that index and
the other inputs. Its answers at some points along the index are put in order, and a row's answer
lies between two of them. Beyond the tested range a slope, which is uncertain, carries it on.
"""
