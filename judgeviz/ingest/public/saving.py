"""A public study in the workspace, where opening it again makes no second copy."""

from judgeviz.study.parts import encode
from judgeviz.study.store import read_manifest
from judgeviz.study.study import Study
from judgeviz.study.workspace import Workspace


def save_once(study: Study, workspace: Workspace) -> str:
    """Its key. A manifest names each part by its content, so equal manifests are equal studies."""
    for key, name in workspace.names().items():
        if name == study.name and read_manifest(workspace.path(key)) == encode(study)[0]:
            return key
    return workspace.save(study)
