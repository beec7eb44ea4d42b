"""What users of a release rely on must keep working. The frozen files are never edited.

These tests import only public paths of the product, so that moving its code cannot change them.
"""
