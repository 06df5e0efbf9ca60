extends StaticBody2D
# Four walls, and the cars between them.

const Car = preload("car.gd")
const SIZE: Vector2 = Vector2(800, 500)
const WALL_THICKNESS: float = 100.0
const CAR_COUNT: int = 8

var cars: Array = []


func _init(match_seed: int) -> void:
	var corners: Array = [Vector2.ZERO, Vector2(SIZE.x, 0), SIZE, Vector2(0, SIZE.y)]
	for at in range(corners.size()):
		_add_wall(corners[at - 1], corners[at])
	var random: RandomNumberGenerator = RandomNumberGenerator.new()
	random.seed = str(match_seed).md5_text().hash()
	for _count in range(CAR_COUNT):
		var car: Car = Car.new(random, SIZE)
		cars.append(car)
		add_child(car)


func _add_wall(from: Vector2, to: Vector2) -> void:
	var along: Vector2 = from.direction_to(to) * WALL_THICKNESS
	var outward: Vector2 = Vector2(along.y, -along.x)
	var wall: CollisionPolygon2D = CollisionPolygon2D.new()
	wall.polygon = [from - along, to + along, to + along + outward, from - along + outward]
	add_child(wall)
