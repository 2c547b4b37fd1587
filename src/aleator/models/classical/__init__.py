"""Linear models, trees and support vectors."""
