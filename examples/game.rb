# The behaviour of game_loop.rs. Change it while the game runs.
$cheer = Game::Timer.new(3) { puts "Go!" }

def update(world)
  world.ball += 1
  $cheer.tick(world.frame)
end
