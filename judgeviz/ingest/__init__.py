"""Files in, a study out: formats, other tools' exports, roles and answers."""
