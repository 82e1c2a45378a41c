"""Reach the portal, in a generated maze or in any grid level, through Gymnasium."""
