"""The clips that judges watch. Within a study they differ in nothing but the play that they show."""
