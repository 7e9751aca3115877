from biokeep.gallery.values import request_of

__all__ = ["request_of"]
