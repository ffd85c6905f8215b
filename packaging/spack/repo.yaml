repo:
  namespace: pic
