"""What featurizers share: text analysis, word vectors and the transformer encoder."""
