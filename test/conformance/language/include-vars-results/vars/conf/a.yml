from: under vars
