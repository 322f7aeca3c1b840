"""Every recipe. An operator's first is the one that has its fall-back shape."""

import catalogue_images
import catalogue_points
import catalogue_scatter

RECIPES = [*catalogue_images.RECIPES, *catalogue_points.RECIPES, *catalogue_scatter.RECIPES]
