"""Published studies of real judges, opened by name."""

from judgeviz.ingest.public.catalogue import PUBLIC_STUDIES, PublicStudy
from judgeviz.ingest.public.layouts import read_public_study

__all__ = ["PUBLIC_STUDIES", "PublicStudy", "read_public_study"]
