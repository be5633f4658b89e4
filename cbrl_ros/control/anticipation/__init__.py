"""The two experiments of Oubbati, Kächele, Koprinkova-Hristova and Palm (2011), for any host."""
